"""Stand-ins for the modules of BombeRLe's that agents import. They are used when an agent is not in a checkout."""
