"""Authors' SQL: variables, references and translation."""
