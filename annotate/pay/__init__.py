"""What people earn, and paying it exactly once."""
