# The name of a Cache to install along with the operator.
cache: ""
