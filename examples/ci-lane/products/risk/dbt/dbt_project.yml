name: risk
profile: risk
version: "1.0"
