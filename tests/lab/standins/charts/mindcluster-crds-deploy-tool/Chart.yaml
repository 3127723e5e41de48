apiVersion: v2
name: mindcluster-crds-deploy-tool
description: Stand-in for MindCluster's CRD chart
version: 26.1.0
appVersion: "26.1.0"
