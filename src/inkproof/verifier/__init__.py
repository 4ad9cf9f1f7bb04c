"""Enrol a signer, verify a query, and explain the verdict."""
