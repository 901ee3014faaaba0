"""Landing what agents have written to others."""
