"""Events with times, and a session that is read before and after a reflection."""

import json
import random
from datetime import UTC, datetime, timedelta
from itertools import count

from obsmem_processors.alerts import alert_events
from tests.processors.observer.support import made_up_words

START = datetime(2026, 3, 17, 9, tzinfo=UTC)


class History:
    def __init__(self, memory, session):
        self.memory, self.session, self.now = memory, session, START
        self._calls = count()
        self._random = random.Random(0)

    def add(self, *events, minutes=1):
        self.now += timedelta(minutes=minutes)
        self.memory.append(self.session, *({"time": self.now.isoformat()} | event for event in events))

    def observe(self, *events, minutes=1):
        self.add(*events, minutes=minutes)
        self.memory.flush(self.session)

    def call(self, tool, output, **arguments):
        call = {"id": f"c{next(self._calls)}", "name": tool, "arguments": json.dumps(arguments)}
        result = {"role": "tool", "tool": tool, "call_id": call["id"], "content": output}
        return [{"role": "assistant", "content": "", "tool_calls": [call]}, result]

    def reflect(self, times=1, minutes=1):
        """Routine calls, until they have caused so many reflections."""
        generation = self.context.generation + times
        while self.context.generation < generation:
            words = (made_up_words(self._random, 12) for _ in range(6))
            calls = [self.call(f"lookup_{each.split()[0]}", each) for each in words]
            self.observe(*(event for call in calls for event in call), minutes=minutes)

    def stages(self):
        """The log's lines as they are, and then after a reflection."""
        yield self.lines()
        self.reflect()
        yield self.lines()

    @property
    def context(self):
        return self.memory.context(self.session)

    def lines(self):
        return [line for block in self.context.blocks for line in block.text.splitlines()]

    def open(self, kind):
        return [subject for subject in self.context.state if subject.kind == kind]


def about(lines, words):
    return [line for line in lines if words in line]


def alert(status, name, starts="2026-03-17T03:10:00Z", summary=None, **labels):
    body = {"status": status, "labels": {"alertname": name, **labels}, "startsAt": starts}
    [event] = alert_events({"alerts": [body | {"annotations": {"summary": summary} if summary else {}}]})
    return event


def said(role, content):
    return {"role": role, "content": content}


def pods(status):
    row = f"web-1   {int(status == 'Running')}/1     {status:19}7          3h"
    return f"NAME    READY   STATUS             RESTARTS   AGE\n{row}\n"


def described_pod(limit):
    return f"""Name:             web-1
Namespace:        shop
Priority:         0
Service Account:  default
Node:             node-4/10.2.0.14
Start Time:       Tue, 17 Mar 2026 08:01:12 +0000
Labels:           app=web
                  pod-template-hash=6d4cf56db6
Status:           Running
IP:               10.244.3.17
Controlled By:    ReplicaSet/web-6d4cf56db6
Containers:
  web:
    Container ID:   containerd://4be1a07c5d3f49e0b1c2a9d8e7f60514233241505f6e7d8c9b0a1f2e3d4c5b6a
    Image:          shop/web:4.2.0
    Port:           8080/TCP
    State:          Waiting
      Reason:       CrashLoopBackOff
    Last State:     Terminated
      Reason:       OOMKilled
      Exit Code:    137
    Ready:          False
    Restart Count:  7
    Limits:
      cpu:     500m
      memory:  {limit}
    Requests:
      cpu:        100m
      memory:     64Mi
    Environment:  <none>
    Mounts:
      /var/run/secrets/kubernetes.io/serviceaccount from kube-api-access-x7k2p (ro)
Conditions:
  Type              Status
  Initialized       True
  Ready             False
  ContainersReady   False
  PodScheduled      True
QoS Class:          Burstable
Node-Selectors:     <none>
Events:
  Type     Reason   Age                From     Message
  ----     ------   ----               ----     -------
  Warning  BackOff  2m (x31 over 14m)  kubelet  Back-off restarting failed container web
"""


def timeouts(first, last, more=()):
    """One error a second."""
    times = ((n, (START + timedelta(seconds=n)).strftime("%Y-%m-%dT%H:%M:%SZ")) for n in range(first, last))
    lines = [f"{time} ERROR upstream timed out for request {7000 + n}" for n, time in times]
    return "\n".join([*lines, *(f"{lines[-1].split()[0]} {line}" for line in more)])
