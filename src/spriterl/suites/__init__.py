"""Suites: games × agents × settings × seeds, on local cores or on a Ray cluster."""
