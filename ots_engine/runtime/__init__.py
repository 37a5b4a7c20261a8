"""Runs recipes on warehouses: in order, in parallel, and leaving nothing behind."""
