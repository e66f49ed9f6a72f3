apiVersion: v2
name: patroni
version: 0.1.0
