"""False neighbours of the ledger's statements: a hypothesis weakened, a conclusion strengthened or
a constant changed. Each is written as a user would write it, with no draw and no score."""
