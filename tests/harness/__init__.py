"""A real control plane, real Helm, and a judge of what the tool did. Start with `scene.Scene`."""
