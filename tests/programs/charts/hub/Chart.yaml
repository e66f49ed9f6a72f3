apiVersion: v2
name: hub
version: 0.1.0
