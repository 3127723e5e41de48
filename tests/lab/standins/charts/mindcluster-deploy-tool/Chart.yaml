apiVersion: v2
name: mindcluster-deploy-tool
description: Stand-in for MindCluster's main chart
version: 26.1.0
appVersion: "26.1.0"
