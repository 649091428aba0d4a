import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/controls.css";
import "./styles/tables.css";
import "./styles/figures.css";
import { render } from "preact";
import { App } from "./app.tsx";
import { keepFocus } from "./focus.ts";
import { followLinks } from "./router.ts";

followLinks();
keepFocus();
render(<App />, document.body.appendChild(document.createElement("div")));
