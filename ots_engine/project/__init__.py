"""From files to a graph of nodes: discovery, profiles, names, variables and selection."""
