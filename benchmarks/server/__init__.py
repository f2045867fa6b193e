"""The server under load and under faults, on loopback in Linux. See docs/measurements/server.md."""
