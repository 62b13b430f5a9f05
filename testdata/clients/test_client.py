"""The official Python client against a real server.

gateway/clients_test.go starts the server, and says how its model answers each word.
"""

import os
import unittest

from langchain_core.messages import convert_to_messages
from langgraph_sdk import get_sync_client
from langgraph_sdk.errors import ConflictError, NotFoundError

AGENT = "lead_agent"


def connect(variable):
    return get_sync_client(url=os.environ["DEERFLOW_URL"], api_key=os.environ[variable])


def say(content):
    return {"messages": [{"role": "user", "content": content}]}


def ai_text(parts):
    chunks = (part.data[0] for part in parts if part.event == "messages")
    return "".join(c["content"] for c in chunks if c["type"] == "AIMessageChunk")


class ClientTest(unittest.TestCase):
    def setUp(self):
        client = self.enterContext(connect("DEERFLOW_TOKEN"))
        self.assistants = client.assistants
        self.threads, self.runs = client.threads, client.runs
        self.thread = self.threads.create()["thread_id"]

    def tokens(self, thread, **options):
        return self.runs.stream(thread, AGENT, stream_mode="messages-tuple", **options)

    def test_threads_are_found_renamed_and_deleted(self):
        self.assertEqual(self.assistants.search()[0]["assistant_id"], AGENT)
        self.threads.update(self.thread, metadata={"suite": "python"})
        saved = self.threads.update_state(self.thread, {"title": "Renamed"})
        state = self.threads.get_state(self.thread, saved["checkpoint"])
        self.assertEqual(state["values"]["title"], "Renamed")
        [found] = self.threads.search(metadata={"suite": "python"})
        self.assertEqual(found["values"]["title"], "Renamed")
        with connect("DEERFLOW_OTHER_TOKEN") as other, self.assertRaises(NotFoundError):
            other.threads.get(self.thread)
        self.threads.delete(self.thread)
        self.assertEqual(self.threads.count(metadata={"suite": "python"}), 0)

    def test_a_streamed_run_calls_a_plugin_tool_and_history_holds_each_step(self):
        created = []
        parts = list(
            self.tokens(self.thread, input=say("count"), on_run_created=created.append)
        )
        self.assertEqual(created, [parts[0].data])
        self.assertEqual(ai_text(parts), 'The tool said {"count":1}')

        history = self.threads.get_history(self.thread, limit=100)
        types = [m["type"] for m in history[0]["values"]["messages"]]
        self.assertEqual(types, ["human", "ai", "tool", "ai"])
        newest = history[0]["checkpoint"]
        for before in (newest, newest["checkpoint_id"]):
            older = self.threads.get_history(self.thread, limit=1, before=before)
            self.assertEqual(older, [history[1]])

    def test_the_mode_messages_gives_what_langchain_reads(self):
        parts = self.runs.stream(
            self.thread, AGENT, input=say("count"), stream_mode="messages", version="v2"
        )
        kinds = ("messages/partial", "messages/complete")
        sent = [convert_to_messages(p["data"])[0] for p in parts if p["type"] in kinds]
        self.assertTrue(sent[0].tool_calls[0]["name"].startswith("ext_"))
        self.assertIn("The tool ", [m.content for m in sent])
        self.assertEqual(sent[-1].content, 'The tool said {"count":1}')

    def test_typed_events_carry_the_interrupts(self):
        *_, last = self.runs.stream(
            self.thread, AGENT, input=say("search"), version="v2"
        )
        self.assertEqual(last["type"], "values")
        self.assertEqual(last["interrupts"][0]["value"]["type"], "tool_approval")

    def test_the_client_reconnects_by_itself_when_the_connection_breaks(self):
        thread = self.threads.create(thread_id="flaky-python")["thread_id"]
        parts = self.tokens(thread, input=say("pause"), on_disconnect="continue")
        self.assertEqual(ai_text(parts), "one two three")

    def test_a_stream_is_joined_again_after_its_last_event(self):
        stream = self.tokens(self.thread, input=say("pause"), on_disconnect="continue")
        before = [next(stream), next(stream)]
        stream.close()
        run = before[0].data["run_id"]
        after = self.runs.join_stream(self.thread, run, last_event_id=before[-1].id)
        self.assertEqual(ai_text([*before, *after]), "one two three")
        values = self.runs.join(self.thread, run)
        self.assertEqual(values["messages"][-1]["content"], "one two three")

    def test_a_run_is_cancelled_and_the_thread_goes_on(self):
        run = self.runs.create(self.thread, AGENT, input=say("hang"))
        with self.assertRaises(ConflictError):
            self.runs.create(self.thread, AGENT, input=say("hello"))
        self.runs.cancel(self.thread, run["run_id"], wait=True)
        self.assertEqual(self.runs.list(self.thread)[0]["status"], "interrupted")
        values = self.runs.wait(self.thread, AGENT, input=say("hello"))
        self.assertEqual(values["messages"][-1]["content"], "Hello.")

    def test_a_suspended_run_is_resumed(self):
        self.runs.wait(self.thread, AGENT, input=say("search"))
        self.assertEqual(self.threads.get(self.thread)["status"], "interrupted")
        parts = self.tokens(self.thread, command={"resume": True})
        self.assertRegex(ai_text(parts), r'^The tool said .*"total":0')

    def test_wait_raises_when_a_run_fails(self):
        with self.assertRaisesRegex(Exception, "GraphRecursionError"):
            self.runs.wait(
                None, AGENT, input=say("count"), config={"recursion_limit": 1}
            )
