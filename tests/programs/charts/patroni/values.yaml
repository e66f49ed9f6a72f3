# Where Patroni keeps its state: Endpoints, or else ConfigMaps.
useEndpoints: true
