"""All that reads the cluster: an index of metadata, then whole objects as the planner asks for them."""
