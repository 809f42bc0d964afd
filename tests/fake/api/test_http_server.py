"""The server's short way through a plain read gives what its general way gives."""

import http.client
import json
import socket

import pytest
from flask import Flask, request

from fake_databricks.api.http.server import HOST, HttpServer


@pytest.fixture
def send():
    """Gives a function that writes requests to one connection at once, and reads a reply for each."""
    app = Flask(__name__)

    @app.get("/<path:path>")
    def echo(path):
        return {"path": path, "query": request.args, "headers": dict(request.headers), "body": request.data.decode()}

    server = HttpServer(app, 0)
    with socket.create_connection((HOST, server.open()), timeout=60) as client, client.makefile("rb") as replies:

        def read_reply():
            assert replies.readline() == b"HTTP/1.1 200 OK\r\n"
            headers = http.client.parse_headers(replies)
            return headers, json.loads(replies.read(int(headers["Content-Length"])))

        def send_all(*requests):
            client.sendall(b"".join(requests))
            return [read_reply() for _ in requests]

        yield send_all
    server.close()


def test_a_plain_read_is_answered_as_one_that_needs_decoding(send):
    rest = b"?x=1&y=a%20b HTTP/1.1\r\nhost: localhost\r\nX-mine:  a: b \r\nX-Empty:\r\n\r\n"
    (plain_headers, plain), (general_headers, general) = send(b"GET /a/b" + rest, b"GET /%61/b" + rest)
    assert plain == general
    assert plain["query"] == {"x": "1", "y": "a b"}
    assert plain["headers"]["X-Mine"] == "a: b"
    assert plain_headers.keys() == general_headers.keys()


def test_a_get_with_a_body_leaves_the_next_request_whole(send):
    replies = send(
        b"GET /a HTTP/1.1\r\ncontent-length: 2\r\n\r\n{}",
        b"GET /b HTTP/1.1\r\n\r\n",
    )
    assert [(echo["path"], echo["body"]) for _, echo in replies] == [("a", "{}"), ("b", "")]


def test_a_repeated_header_is_joined(send):
    [(_, echo)] = send(b"GET /a HTTP/1.1\r\nAccept: x\r\naccept: y\r\n\r\n")
    assert echo["headers"]["Accept"] == "x, y"


def test_a_read_may_ask_to_close_its_connection(send):
    [(headers, _)] = send(b"GET /a HTTP/1.1\r\nConnection: close\r\n\r\n")
    assert headers["Connection"] == "close"
