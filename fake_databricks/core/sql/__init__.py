"""This package reads SQL text: its tokens, its types and its errors. It needs no engine."""
