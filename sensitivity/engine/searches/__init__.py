"""The ways of choosing blocks. Each is a module with the two functions of `found.Search`."""
