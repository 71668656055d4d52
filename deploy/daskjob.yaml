# One sweep on the Dask Kubernetes operator, which removes the cluster when the sweep ends.
# Set the image (three times), the sweep and the bucket, then: kubectl apply -f daskjob.yaml
# To resume, delete the DaskJob and apply it again.
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: capsweep
spec:
  job:
    spec:
      restartPolicy: Never
      # Time to store what is finished after SIGTERM.
      terminationGracePeriodSeconds: 120
      containers:
        - name: driver
          image: registry.example.org/capsweep:0.2.0
          # The operator sets DASK_SCHEDULER_ADDRESS.
          args:
            - capsweep
            - run
            - -N
            - "45:75:6"
            - --samples=10000
            - --store=s3://my-bucket/results.zarr
            - --scheduler=$(DASK_SCHEDULER_ADDRESS)
          env:
            # The operator starts this pod together with the scheduler's, which may have to wait
            # for a node, and removes the cluster if the driver gives up.
            - name: DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT
              value: 1h
          # AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, off AWS, AWS_ENDPOINT_URL.
          # Only the driver writes, so the workers get no keys.
          envFrom:
            - secretRef:
                name: capsweep-s3
          resources:
            requests: {cpu: "1", memory: 2Gi}
  cluster:
    spec:
      worker:
        replicas: 20
        spec:
          containers:
            - name: worker
              image: registry.example.org/capsweep:0.2.0
              # Keep the threads and the memory limit in step with the resources.
              args:
                - dask
                - worker
                - $(DASK_SCHEDULER_ADDRESS)
                - --name=$(DASK_WORKER_NAME)
                - --nthreads=8
                - --memory-limit=15GiB
                - --no-dashboard
              resources:
                requests: {cpu: "8", memory: 16Gi}
                limits: {memory: 16Gi}
      scheduler:
        spec:
          containers:
            - name: scheduler
              image: registry.example.org/capsweep:0.2.0
              args: [dask, scheduler, --port=8786, "--dashboard-address=:8787"]
              env:
                # A function of yours may hold Python's lock for any time, and Dask would end its worker.
                - name: DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL
                  value: "None"
              ports:
                - {name: tcp-comm, containerPort: 8786, protocol: TCP}
                - {name: http-dashboard, containerPort: 8787, protocol: TCP}
              readinessProbe:
                httpGet: {port: http-dashboard, path: /health}
                periodSeconds: 5
              resources:
                requests: {cpu: "1", memory: 2Gi}
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: capsweep
            dask.org/component: scheduler
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
            - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
---
# A scheduler runs any code sent to it, so only this job's pods and the operator may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: capsweep
spec:
  podSelector:
    matchLabels:
      dask.org/cluster-name: capsweep
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              dask.org/cluster-name: capsweep
        # The namespace in which the operator is installed.
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: dask-operator
