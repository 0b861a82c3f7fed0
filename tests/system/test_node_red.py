import json
import shutil
import subprocess

import pytest

from system.rig import until
from system.street import GATE
from thermocount.paths import CACHE, SOURCES
from thermocount.plugin import debian


@pytest.mark.long
def test_the_example_flow_adds_each_crossing_once_in_real_node_red(start, broker, tmp_path):
    if not shutil.which("npm"):
        debian.require("node")
    installed = CACHE / "node-red"
    subprocess.run(["npm", "install", "--silent", "--no-audit", "--prefix", installed, "node-red@4.0"], check=True)
    flow = json.loads((SOURCES / "docs" / "node-red-flow.json").read_bytes())
    next(node for node in flow if node["type"] == "mqtt-broker").update(broker="127.0.0.1", port=broker.port)
    (tmp_path / "flows.json").write_text(json.dumps(flow))
    # With no root, Node-RED opens no port.
    (tmp_path / "settings.js").write_text("module.exports = {httpAdminRoot: false, httpNodeRoot: false};")
    subscriber = broker.start().subscribe()
    camera = start(window_s=1, lines=[GATE], mqtt={"url": broker.url})

    program = ["node", installed / "node_modules" / "node-red" / "red.js", "--userDir", tmp_path, "flows.json"]
    with subprocess.Popen(program) as node_red:
        try:
            assert until(lambda: subscriber.last("/people")) == {"people": 2}
            camera.street.walk(162, 230)
            until(lambda: subscriber.last("/crossings") == {"gate": {"left": 0, "right": 1}})
            crossed = next(window for window in subscriber.on("/window") if window["lines"]["gate"]["right"])
            subscriber.client.publish(
                f"thermocount/{camera.device.id}/replay", json.dumps({"from": crossed["sequence"]})
            )
            until(lambda: subscriber.on("/window").count(crossed) == 2)
            totals = len(subscriber.on("/crossings"))
            until(lambda: len(subscriber.on("/crossings")) > totals + 1)
            assert subscriber.last("/crossings") == {"gate": {"left": 0, "right": 1}}
        finally:
            node_red.kill()
