"""This package declares what governs the network of serverless compute. All of it is stored, and none enforced."""
