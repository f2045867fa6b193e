"""The server under load and under faults, on loopback. Linux only. See docs/performance.md."""
