apiVersion: v2
name: node-feature-discovery
description: Stand-in for the Node Feature Discovery chart
version: 0.17.4
appVersion: "v0.17.4"
