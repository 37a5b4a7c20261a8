"""Recipes for the tables that a run changes rather than replaces: incremental and SCD2."""
