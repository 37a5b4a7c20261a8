"""OTS documents: their typed model, and reading them from YAML and JSON."""
