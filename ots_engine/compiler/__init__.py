"""Recipes: generators that yield operations and are sent the warehouse's answers. They do no I/O themselves."""
