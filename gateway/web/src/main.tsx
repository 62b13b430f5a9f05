import "./ui/theme.css";
import "./ui/controls.css";
import "./ui/surfaces.css";
import "./ui/touch.css";
import "./theme";
import "./ui/focus";
import { createRoot } from "react-dom/client";
import { App } from "./shell/App";

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
