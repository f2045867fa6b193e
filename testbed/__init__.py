"""Throwaway servers, installations and crowds, which the tests and the benchmarks both use."""
