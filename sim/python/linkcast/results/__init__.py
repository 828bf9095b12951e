"""The results' types. Each mirrors a command's JSON, and a test fails if the two differ."""
