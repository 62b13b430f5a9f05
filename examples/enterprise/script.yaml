replies:
  - tool_calls:
      - name: refund
        args: {order: A-1001, cents: 4200}
  - text: "(scripted) The refund tool said: {{result}}"
