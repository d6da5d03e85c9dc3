"""Drawing samples: exactly, and with weights for approximate answers."""
