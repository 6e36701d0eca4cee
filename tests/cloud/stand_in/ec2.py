"""EC2 on loopback: moto, plus what it lacks, plus faults. Usage: ec2.py RIG

Each access key is an account with a folder in the rig. GET /KEY gives the ids of what it has.
`requests.jsonl` in the folder lists its requests, and
`scenario.json` may hold:
  quota    vCPUs of each quota
  faults   each with `action`, optionally `having` (text in the request), `after` (matches to let pass) and `times`, and
           one of `error` (a code), `empty` (reply with no instances), `dead` (never boot), `lost` (act, but
           hang up with no reply) and `pause` (reply only once the file `paused` has been removed)
"""

import base64
import collections
import contextlib
import json
import re
import sys
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from machines import Machines
from moto.ec2.models import ec2_backends
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.test import Client

RIG = Path(sys.argv[1])
REGION = "us-east-2"
SERVER_ERRORS = {"InsufficientInstanceCapacity"}
Query = dict[str, str]
Reply = tuple[int, str]

moto = Client(DomainDispatcherApplication(create_backend_app))
machines = Machines(RIG)
# moto is not safe to call from several threads.
lock = threading.RLock()


def success(action: str, body: str = "<return>true</return>") -> Reply:
    return 200, f"<{action}Response><requestId>1</requestId>{body}</{action}Response>"


def failure(code: str) -> Reply:
    error = f"<Error><Code>{code}</Code><Message>refused by the stand-in</Message></Error>"
    return 500 if code in SERVER_ERRORS else 400, f"<Response><Errors>{error}</Errors><RequestID>1</RequestID></Response>"


def filters(query: Query) -> Query:
    return {value: query[key[:-4] + "Value.1"] for key, value in query.items() if re.fullmatch(r"Filter\.\d+\.Name", key)}


def with_cpu_options(instance_type: re.Match[str]) -> str:
    cpus = INSTANCE_TYPES[instance_type[1]]["VCpuInfo"]
    cores, threads = cpus.get("DefaultCores", 1), cpus.get("DefaultThreadsPerCore", 1)
    return f"{instance_type[0]}<cpuOptions><coreCount>{cores}</coreCount><threadsPerCore>{threads}</threadsPerCore></cpuOptions>"


class Account:
    def __init__(self, number: str) -> None:
        self.number = number
        self.folder = RIG / "accounts" / number
        self.backend = ec2_backends[number][REGION]
        self.matches: collections.Counter[str] = collections.Counter()
        self.templates: dict[str, Query] = {}
        self.groups: dict[str, Query] = {}
        self.zones: dict[str, str] = {}

    def scenario(self) -> Any:
        return json.loads((self.folder / "scenario.json").read_text())

    def holdings(self) -> list[str]:
        """All beyond what the account came with, whatever its tags."""
        backend = self.backend
        instances = [own.id for own in backend.all_instances() if own.state != "terminated"]
        security_groups = [own.id for own in backend.describe_security_groups() if own.name != "default"]
        return [*instances, *backend.volumes, *security_groups, *backend.launch_templates, *self.groups]

    def fault(self, query: Query) -> Any:
        for fault in self.scenario().get("faults", []):
            if fault["action"] == query["Action"] and fault.get("having", "") in json.dumps(query):
                self.matches[str(fault)] += 1
                if 0 < self.matches[str(fault)] - fault.get("after", 0) <= fault.get("times", sys.maxsize):
                    return fault
        return {}

    def with_template(self, query: Query) -> Query:
        """A launch with its template's settings, few of which moto applies."""
        template = self.templates.get(query.get("LaunchTemplate.LaunchTemplateId", ""), {})
        merged = {key.removeprefix("LaunchTemplateData."): value for key, value in template.items() if "TemplateData." in key}
        merged |= {key: value for key, value in query.items() if not key.startswith("LaunchTemplate.")}
        if subnet := merged.get("NetworkInterface.1.SubnetId"):
            merged["Placement.AvailabilityZone"] = self.backend.get_subnet(subnet).availability_zone
        return merged

    def boot(self, instance_id: str, launch: Query, is_dead: bool) -> None:
        instance = self.backend.get_instance(instance_id)

        def on_power_off() -> None:
            with lock:
                if instance.state == "running":
                    ends = launch.get("InstanceInitiatedShutdownBehavior") == "terminate"
                    (self.backend.terminate_instances if ends else self.backend.stop_instances)([instance_id])

        self.zones[instance_id] = launch["Placement.AvailabilityZone"]
        user_data = b"" if is_dead else base64.b64decode(launch["UserData"])
        has_efa = launch.get("NetworkInterface.1.InterfaceType") == "efa"
        address = machines.start(instance_id, user_data, has_efa, on_power_off)
        instance.nics[0].private_ip_address = instance.nics[0].public_ip = address

    def placement_groups(self, query: Query) -> Reply:
        action = query["Action"]
        if action == "CreatePlacementGroup":
            tags = {value: query[key[:-3] + "Value"] for key, value in query.items() if key.endswith(".Key")}
            self.groups[query["GroupName"]] = tags
        elif action == "DeletePlacementGroup" and self.groups.pop(query["GroupName"], None) is None:
            return failure("InvalidPlacementGroup.Unknown")
        items = [
            f"<item><groupName>{name}</groupName><state>available</state><strategy>cluster</strategy></item>"
            for name, tags in self.groups.items()
            if query.get("GroupName.1", name) == name
            and all(tags.get(key.removeprefix("tag:")) == value for key, value in filters(query).items())
        ]
        return success(action, f"<placementGroupSet>{''.join(items)}</placementGroupSet>")

    def answer(self, query: Query, fault: Any, authorization: str) -> Reply:
        action = query["Action"]
        if "error" in fault:
            return failure(fault["error"])
        if "empty" in fault:
            return success(action, "<reservationSet/>")
        if action == "GetServiceQuota":
            return 200, json.dumps({"Quota": {"Value": self.scenario().get("quota", 1000)}})
        if "PlacementGroup" in action:
            return self.placement_groups(query)
        if action == "DescribeImages" and (wanted := re.search("parallelcluster.*(x86_64|arm64)", str(query))):
            image = f"<imageId>{next(iter(self.backend.amis))}</imageId><architecture>{wanted[1]}</architecture>"
            return success(action, f"<imagesSet><item>{image}<rootDeviceName>/dev/xvda</rootDeviceName></item></imagesSet>")
        if action == "AttachVolume" and self.backend.get_volume(query["VolumeId"]).zone.name != self.zones[query["InstanceId"]]:
            return failure("InvalidVolume.ZoneMismatch")
        headers = {"Authorization": authorization, "x-moto-account-id": self.number}
        passed = {key: value for key, value in query.items() if not key.startswith("BlockDeviceMapping")}
        reply = moto.post("/", data=passed, headers=headers)
        if reply.status_code == 200:
            self.follow(query, reply.text, fault)
        if action == "DescribeInstances":
            return reply.status_code, re.sub("<instanceType>(.*?)</instanceType>", with_cpu_options, reply.text)
        return reply.status_code, reply.text

    def follow(self, query: Query, reply: str, fault: Any) -> None:
        """Makes the machines match what moto has recorded."""
        match query["Action"]:
            case "CreateLaunchTemplate":
                self.templates[re.findall("<launchTemplateId>(.*?)<", reply)[0]] = query
            case "RunInstances" if "UserData" in query:
                self.boot(re.findall("<instanceId>(.*?)<", reply)[0], query, "dead" in fault)
            case "TerminateInstances":
                for instance in re.findall("<instanceId>(.*?)<", reply):
                    machines.stop(instance)
            case "AttachVolume":
                machines.attach(query["VolumeId"], query["InstanceId"])
            case "DeleteVolume":
                machines.delete(query["VolumeId"])


accounts: dict[str, Account] = {}
# By the client's id for a call. A busy client can lose a reply and ask again, which only `lost` puts under test.
granted: dict[str, str] = {}


class Handler(BaseHTTPRequestHandler):
    def send(self, status: int, text: str) -> None:
        # A test may have killed the caller.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def do_GET(self) -> None:
        with lock:
            account = accounts.get(self.path.strip("/"))
            ids = account.holdings() if account else []
        self.send(200, " ".join(ids))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if target := self.headers.get("X-Amz-Target"):
            query = {"Action": target.split(".")[-1], **json.loads(body)}
        else:
            query = dict(urllib.parse.parse_qsl(body))
        authorization = self.headers["Authorization"]
        number = re.findall(r"Credential=(\d+)", authorization)[0]
        call = self.headers.get("Amz-Sdk-Invocation-Id")
        with lock:
            if call in granted:
                print(f"{query['Action']} was sent again", file=sys.stderr)
                return self.send(200, granted[call])
            account = accounts.get(number) or accounts.setdefault(number, Account(number))
            if query["Action"] == "RunInstances":
                query = account.with_template(query)
            with (account.folder / "requests.jsonl").open("a") as requests:
                requests.write(json.dumps(query) + "\n")
            fault = account.fault(query)
            status, text = account.answer(query, fault, authorization)
            if "lost" in fault:
                return None
            if call and status == 200 and not query["Action"].startswith("Describe"):
                granted[call] = text
        if "pause" in fault:
            (account.folder / "paused").touch()
            while (account.folder / "paused").exists():
                time.sleep(0.05)
        self.send(status, text)

    def log_message(self, format: str, *args: Any) -> None:
        pass


ThreadingHTTPServer.request_queue_size = 128
server = ThreadingHTTPServer(("127.0.0.1", 15000), Handler)
(RIG / "listening").touch()
server.serve_forever()
