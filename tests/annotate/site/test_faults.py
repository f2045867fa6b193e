"""The short version of `python -m benchmarks.server.faults`."""

from testbed import faults
from testbed.crowd import crowd
from testbed.stack import production


def test_every_acknowledged_save_outlives_the_web_server_the_database_and_the_broker():
    with production() as stack:
        site = stack.site("faults")
        studies = faults.prepare(site)
        stack.redis.stop()
        with (
            site.web("--processes", 1) as web,
            crowd(site.port, studies, 4, pause=0.05, doubles=0.2) as record,
        ):
            for server in (web, stack.postgres):
                faults.saves_go_on(record)
                faults.crash(server)
            faults.saves_go_on(record)
        assert "503" in record.failures
        faults.conclude(site, record)

        site.sql("DELETE FROM annotate_rewrite WHERE id = (SELECT min(id) FROM annotate_rewrite)")
        assert record.audit(site) == ["1 acknowledged rewrites are lost"]
