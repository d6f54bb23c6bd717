"""Records the demo's runs; see scripts/trial record_demo. Only the model's replies are scripted."""

import json
import os
import sys
import tempfile
from datetime import date
from pathlib import Path

from tests.adapters.offline_settings import offline_settings
from tests.adapters.scripting import calling, scripted_model


def record_smolagents(folder):
    from smolagents import CodeAgent, OpenAIModel

    os.chdir(folder)
    Path("sales.csv").write_text("region,units\nnorth,120\nsouth,80,oops\nwest,45\n")
    with scripted_model(
        "Thought: I will read the file, skipping bad lines.\n<code>\nimport pandas as pd\n"
        "sales = pd.read_csv('sales.csv', error_bad_lines=False)\nprint(sales)\n</code>",
        "Thought: pandas 2 removed that argument.\n<code>\nimport pandas as pd\n"
        "sales = pd.read_csv('sales.csv', on_bad_lines='skip')\nprint(sales)\n</code>",
        "Thought: The bad line is gone.\n<code>\nfinal_answer(int(sales['units'].sum()))\n</code>",
    ) as model:
        agent = CodeAgent(
            [],
            OpenAIModel("scripted", model.url),
            additional_authorized_imports=["pandas"],
            verbosity_level=-1,
        )
        task = "Load a CSV file that has malformed lines with pandas, and total the units."
        run = agent.run(task, return_full_result=True).dict()
    # The same steps, without the system prompt that each would repeat.
    return {**run, "steps": agent.memory.get_succinct_steps()}


def record_tool_loop(_):
    from openai import OpenAI

    orders = {date(2025, 1, 9): 40, date(2025, 2, 14): 70, date(2025, 3, 3): 25}

    def list_orders(since):
        try:
            first = date.fromisoformat(since)
        except ValueError:
            return "Error: `since` must be an ISO 8601 date"
        return json.dumps({str(day): total for day, total in orders.items() if day >= first})

    parameters = {"type": "object", "properties": {"since": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "list_orders", "parameters": parameters}}]
    messages = [{"role": "user", "content": "Total the orders placed since the start of February 2025."}]
    with scripted_model(
        calling("list_orders", since="02/01/2025"),
        calling("list_orders", since="2025-02-01"),
        "Two orders, which came to 95.",
    ) as model:
        client = OpenAI(base_url=model.url)
        while messages[-1]["role"] != "assistant":
            reply = client.chat.completions.create(model="scripted", messages=messages, tools=tools)
            messages.append(reply.choices[0].message.to_dict())
            for call in reply.choices[0].message.tool_calls or ():
                result = list_orders(**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return {"messages": messages, "tools": tools}


RECORDERS = {
    "smolagents-pandas.json": record_smolagents,
    "openai-tool-loop.json": record_tool_loop,
}

if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(offline_settings(scratch), LC_ALL="C")
        for name, record in RECORDERS.items():
            (destination / name).write_text(json.dumps(record(Path(scratch)), indent=1) + "\n")
            print(f"Recorded {name}")
