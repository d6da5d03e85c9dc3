/** Start each part, then fetch the work from the server. */

import { startBeliefs } from "./beliefs.js";
import { startFiles } from "./files.js";
import { startArcs } from "./graph/arcs.js";
import { startCards } from "./graph/cards.js";
import { startKeys } from "./graph/keys.js";
import { startPointer } from "./graph/pointer.js";
import { startSearch } from "./graph/search.js";
import { startViewport } from "./graph/viewport.js";
import { startLearningDialog } from "./learning/dialog.js";
import { startJob } from "./learning/job.js";
import { startEvidence } from "./panels/evidence.js";
import { startTabs } from "./panels/tabs.js";
import { startCauses } from "./panels/trail.js";
import { startSync } from "./sync.js";
import { startTablePane } from "./table/pane.js";
import { startToolbar } from "./toolbar.js";
import { startTrust } from "./trust/panel.js";
import { startTyping } from "./typing.js";

startBeliefs();
startTyping();
startCards();
startArcs();
startKeys();
startPointer();
startSearch();
startEvidence();
startTabs();
startTrust();
startCauses();
startTablePane();
startToolbar();
startFiles();
startLearningDialog();
startJob();
await startSync();
startViewport();
