/** Start each part, then fetch the work from the server. */

import { startFiles } from "./files.js";
import { startArcs } from "./graph/arcs.js";
import { startCards } from "./graph/cards.js";
import { startKeys } from "./graph/keys.js";
import { startPointer } from "./graph/pointer.js";
import { startSearch } from "./graph/search.js";
import { startViewport } from "./graph/viewport.js";
import { startEvidence } from "./panels/evidence.js";
import { startTabs } from "./panels/tabs.js";
import { act } from "./store.js";
import { startToolbar } from "./toolbar.js";
import { startTraining } from "./training.js";

startCards();
startArcs();
startKeys();
startPointer();
startSearch();
startEvidence();
startTabs();
startToolbar();
startFiles();
await act("look");
startViewport();
startTraining();
