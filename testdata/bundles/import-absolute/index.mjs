import "https://cdn.example.com/chart.mjs";

export default { apiVersion: 1, module: "page.v1" };
