# The name of a Cache to ask the operator for.
cache: ""
# Whether the operator keeps the autoscaler, and whether it takes over one that it did not make.
scaler: {enabled: false, adopt: true}
maxReplicas: 5
