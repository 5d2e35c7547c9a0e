# A throwaway S3 server: its backups go with its Pod. It listens on its node's
# address, since the one-node cluster has neither Services nor DNS.
apiVersion: v1
kind: Namespace
metadata:
  name: velero-s3
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: s3
  namespace: velero-s3
spec:
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: s3
  template:
    metadata:
      labels:
        app: s3
    spec:
      hostNetwork: true
      initContainers:
      - name: bucket
        image: busybox:1.37
        command: [mkdir, -p, /data/buckets/velero, /data/metadata]
        volumeMounts:
        - {name: data, mountPath: /data}
      containers:
      - name: s3
        image: versity/versitygw:v1.8.0
        args: [--port, ":7070", --quiet, posix, --sidecar, /data/metadata, /data/buckets]
        env:
        - {name: ROOT_ACCESS_KEY, value: local}
        - {name: ROOT_SECRET_KEY, value: local-and-not-secret}
        readinessProbe:
          tcpSocket: {port: 7070}
          periodSeconds: 2
        volumeMounts:
        - {name: data, mountPath: /data}
      volumes:
      - name: data
        emptyDir: {}
