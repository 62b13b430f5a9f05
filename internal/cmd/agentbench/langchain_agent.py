"""The baseline: LangChain's create_agent, with no middleware and a SQLite checkpointer.

The first line of standard input describes the conversation. Each further line asks for
some conversations, and is answered with the nanoseconds of CPU that they took.
"""

import json
import sys
import time
import uuid
from typing import Any

from langchain.agents import create_agent
from langchain_core.messages import AIMessageChunk, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from pydantic import SecretStr


def build(setup: dict[str, str], checkpointer: SqliteSaver) -> Any:
    @tool
    def search(query: str) -> str:
        """Search the web for a query."""
        return f"{query}: {setup['result']}"

    model = ChatOpenAI(
        model="test-model",
        base_url=setup["base_url"],
        api_key=SecretStr(setup["api_key"]),
        stream_usage=True,
    )
    return create_agent(
        model, [search], system_prompt=setup["system"], checkpointer=checkpointer
    )


def converse(agent: Any, question: str, streaming: bool) -> str:
    """Return what the model said: all of it if streaming, or else its last reply."""
    config: RunnableConfig = {
        "configurable": {"thread_id": str(uuid.uuid4())},
        "recursion_limit": 100,
    }
    state = {"messages": [HumanMessage(question)]}
    if not streaming:
        return str(agent.invoke(state, config)["messages"][-1].content)
    return "".join(
        str(message.content)
        for message, _ in agent.stream(state, config, stream_mode="messages")
        if isinstance(message, AIMessageChunk)
    )


def main() -> None:
    setup = json.loads(sys.stdin.readline())
    with SqliteSaver.from_conn_string(setup["database"]) as checkpointer:
        agent = build(setup, checkpointer)
        for line in sys.stdin:
            job = json.loads(line)
            start = time.process_time_ns()
            for _ in range(job["conversations"]):
                said = converse(agent, setup["question"], job["streaming"])
                if not said.endswith(setup["answer"]):
                    sys.exit(f"the conversation went off course: {said}")
            print(time.process_time_ns() - start, flush=True)


if __name__ == "__main__":
    main()
