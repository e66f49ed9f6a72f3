apiVersion: v2
name: scheduler
version: 0.1.0
