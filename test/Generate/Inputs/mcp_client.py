import asyncio
import os
from pathlib import Path

from mcp import Client, StdioServerParameters

HERE = Path(__file__).parent
TWICE = (HERE / "../../GPU/Inputs/twice.py").read_text()
ARGUMENTS = ["serve", f"--problems={HERE}/problems", "--device=cpu", "--set=size=512"]


async def main():
    server = StdioServerParameters(command="kassay", args=ARGUMENTS, env=dict(os.environ))
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return result.structured_content

        async def refusal(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error, result
            return result.content[0].text

        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {"problem", "check", "eval", "profile"}, names
        assert (await call("problem"))["result"] == "level1/1_Double.py\nlevel1/2_Triple.py"
        text = (await call("problem", name="level1/2_Triple"))["result"]
        assert "x * 3" in text and "size=512" in text, text

        unguarded = TWICE.replace("if (i < n) y[i]", "y[i + 1]")
        found = await call("check", problem="level1/1", source=unguarded)
        assert not found["ok"] and "which has 512" in found["feedback"], found
        assert "  | y[i + 1] = 2 * x[i];" in found["feedback"], found

        Path("mine.py").write_text(TWICE)
        right, wrong = await asyncio.gather(
            call("eval", problem="level1/1_Double.py", path="mine.py"),
            call("eval", problem="level1/2", source=TWICE),
        )
        assert (right["ok"], right["verdict"], right["device"]) == (True, "pass", "cpu"), right
        assert wrong["feedback"].startswith("incorrect: "), wrong

        strided = TWICE.replace("if (i < n)", "i = i % 32 * (n / 32) + i / 32; if (i < n)")
        profiled = await call("profile", problem="level1/1", source=strided)
        assert "[perf-uncoalesced]" in profiled["feedback"], profiled

        assert "name one of the 2" in await refusal("eval", source=TWICE)
        assert "name one of the 2" in await refusal("eval", problem="mine.py", source=TWICE)
        assert "is no file beneath" in await refusal("check", problem="level1/1", path=__file__)
        assert "either" in await refusal("check", problem="level1/1")


async def operators():
    arguments = ["serve", "--problems=aten::neg,aten::t", "--device=cpu"]
    server = StdioServerParameters(command="kassay", args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        told = await client.call_tool("problem", {"name": "aten::neg"})
        assert "Define `neg`" in told.structured_content["result"], told
        assert "# Your kernels must do all" in told.structured_content["result"], told
        source = (HERE / "../../../problems/kernels/aten__neg.py").read_text()
        judged = await client.call_tool("eval", {"problem": "aten::neg", "source": source})
        assert judged.structured_content["verdict"] == "pass", judged


asyncio.run(main())
asyncio.run(operators())
