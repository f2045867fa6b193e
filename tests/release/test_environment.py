"""The variables of release 0.1.0. `test_messages.py` sets those that a worker reads."""

import httpx

from tests import services
from tests.release.recorded import FACTS


def test_the_server_follows_its_variables(processes, data_folder):
    port, link = services.free_port(), FACTS["study_links"]["panel"]
    site = processes(
        FLIPWISE_URL="http://study.example.org",
        FLIPWISE_SECRET_KEY="given",
        FLIPWISE_PROXIES="1",
        FLIPWISE_ARRIVALS="1",
    )
    with (
        site.serving("serve", "--port", port, "--workers", 0) as printed,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as http,
    ):

        def arrive(address):
            return http.post(link, headers={"X-Forwarded-For": address}).status_code

        assert printed["Admin"] == "http://study.example.org/admin/"
        assert printed["Data folder"] == str(data_folder.resolve())
        assert not (data_folder / "secret-key").exists()
        assert [http.get(path).status_code for path in ("/health/", "/ready/")] == [200, 200]

        headers = {"Authorization": f"Token {FACTS['api_token']}", "Host": "study.example.org"}
        study = http.get("/api/v1/studies/2/", headers=headers).json()
        assert study["link"] == f"http://study.example.org{link}?member="

        # Three times, since a new ten minutes may begin between two.
        assert 429 in [arrive("192.0.2.1") for _ in range(3)]
        assert arrive("192.0.2.2") == 200


def test_workers_read_their_number_of_threads(processes):
    assert "OMP_NUM_THREADS" in processes(OMP_NUM_THREADS="many").run("worker", fails=True).stderr
