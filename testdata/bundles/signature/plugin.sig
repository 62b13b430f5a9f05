deerflow-signature 1
key ed25519:cut short
