"""All that writes. Nothing here decides what may go."""
