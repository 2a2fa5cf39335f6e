"""Programs: their operations, results and evidence, and the LangChain tools."""
