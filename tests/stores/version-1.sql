BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('1');
CREATE TABLE pages (
	participant TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	step TEXT, 
	phase TEXT, 
	condition TEXT, 
	item TEXT, 
	opened_at DOUBLE, 
	closed_at DOUBLE, 
	PRIMARY KEY (participant, position), 
	FOREIGN KEY(participant) REFERENCES participants (id) ON DELETE CASCADE
);
INSERT INTO "pages" VALUES('p-dc66f29eab',0,'1-task','task','a',NULL,1.79890920997800445556e+09,1.79890921018395400052e+09);
INSERT INTO "pages" VALUES('p-dc66f29eab',1,'2-guess','post','a','64',1.79890921018892741209e+09,1.79890921029972124106e+09);
INSERT INTO "pages" VALUES('p-dc66f29eab',2,'2-guess','post','a','95',1.79890921030438709262e+09,1.7989092104159529209e+09);
INSERT INTO "pages" VALUES('p-dc66f29eab',3,'2-guess','post','a','30',1.79890921042086267475e+09,1.79890921055119204518e+09);
INSERT INTO "pages" VALUES('p-dc66f29eab',4,'2-guess','post','a','5',1.79890921055507111555e+09,1.79890921066768932337e+09);
INSERT INTO "pages" VALUES('p-dc66f29eab',5,'3-check','check','a',NULL,1.79890921067169904713e+09,1.7989092107233893872e+09);
INSERT INTO "pages" VALUES('p-dc66f29eab',6,'4-questionnaire','questionnaire','a',NULL,1.79890921072828912728e+09,1.79890921077918910977e+09);
CREATE TABLE participants (
	id TEXT NOT NULL, 
	run INTEGER, 
	token TEXT, 
	place INTEGER, 
	condition TEXT, 
	prolific_pid TEXT, 
	prolific_study TEXT, 
	prolific_session TEXT, 
	position INTEGER, 
	started_at DOUBLE, 
	seen_at DOUBLE, 
	finished_at DOUBLE, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE, 
	UNIQUE (token)
);
INSERT INTO "participants" VALUES('p-dc66f29eab',1,'1e829137c536b408d629b487616baaba.21bef2619cdc67563c2d328e7e05c1ac',0,'a','pid-77','study-88','session-99',7,1.79890920996959161751e+09,1.79890921077918910977e+09,1.79890921077918910977e+09);
CREATE TABLE ratings (
	participant TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	aspect TEXT NOT NULL, 
	positive BOOLEAN, 
	PRIMARY KEY (participant, position, number, aspect), 
	FOREIGN KEY(participant) REFERENCES participants (id) ON DELETE CASCADE
);
INSERT INTO "ratings" VALUES('p-dc66f29eab',0,0,'helpfulness',1);
CREATE TABLE responses (
	participant TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	kind TEXT, 
	question TEXT, 
	answer TEXT, 
	value DOUBLE, 
	PRIMARY KEY (participant, position, number), 
	FOREIGN KEY(participant) REFERENCES participants (id) ON DELETE CASCADE
);
INSERT INTO "responses" VALUES('p-dc66f29eab',5,0,'check','Choose yes','yes',1.0);
INSERT INTO "responses" VALUES('p-dc66f29eab',6,0,'text','More?','Nothing.',NULL);
CREATE TABLE runs (
	id INTEGER NOT NULL, 
	study TEXT, 
	simulated BOOLEAN, 
	script TEXT, 
	setup JSON, 
	secret TEXT, 
	changed_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES(1,'toy',0,'title = "A study"
consent = "May we?"
completion_code = "CODE-1"

conditions = [{name = "a"}, {name = "b"}]
items.t.count = 4
exclusions.failed_checks = 1
[[steps]]
kind = "task"
text = "Go"
rate = ["helpfulness"]
[[steps]]
kind = "guess"
items = "t"
chat = true
ask_helpful = true
[[steps]]
kind = "check"
question = "Choose yes"
options = ["no", "yes"]
correct = "yes"
[[steps]]
kind = "questionnaire"
questions = [{kind = "text", text = "More?"}]
','{"model": "planted", "model_revision": null, "classes": ["zebra", "quokka"], "data": "the data", "data_hash": "6d0ca03a8a98c27af425", "interrolang_version": "0.1.0", "script_hash": "60b1366935d79882e4ce", "items": {"t": [[5, "zebra"], [64, "quokka"], [95, "zebra"], [30, "quokka"]]}, "title": "A study", "seed": 0, "drop_out_minutes": 30, "conditions": [{"name": "a", "operations": null}, {"name": "b", "operations": null}], "exclusions": {"failed_checks": 1, "under_minutes": null, "under_seconds_a_guess": null, "always_the_same_guess": false}}','15b85f5d4a4d5d98cba325052419cfe2dfb0f18ff0441fe36858bdce27ae48c7',1.79890920996959161751e+09);
CREATE TABLE trials (
	participant TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	guess TEXT, 
	model_label TEXT, 
	gold TEXT, 
	explainable BOOLEAN, 
	helpful JSON, 
	PRIMARY KEY (participant, position), 
	FOREIGN KEY(participant) REFERENCES participants (id) ON DELETE CASCADE
);
INSERT INTO "trials" VALUES('p-dc66f29eab',1,'quokka','quokka','zebra',1,'["attribute"]');
INSERT INTO "trials" VALUES('p-dc66f29eab',2,'zebra','zebra','quokka',1,'["attribute"]');
INSERT INTO "trials" VALUES('p-dc66f29eab',3,'quokka','quokka','quokka',1,'["attribute"]');
INSERT INTO "trials" VALUES('p-dc66f29eab',4,'zebra','zebra','zebra',1,'["attribute"]');
CREATE TABLE turns (
	participant TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	scripted BOOLEAN, 
	utterance TEXT, 
	"query" TEXT, 
	status TEXT, 
	operations JSON, 
	answer_key TEXT, 
	shown TEXT, 
	html TEXT, 
	suggestions JSON, 
	state JSON, 
	asked_at DOUBLE, 
	waiting_seconds DOUBLE, 
	thinking_seconds DOUBLE, 
	PRIMARY KEY (participant, position, number), 
	FOREIGN KEY(participant) REFERENCES participants (id) ON DELETE CASCADE
);
INSERT INTO "turns" VALUES('p-dc66f29eab',0,0,0,'count','count','ok','{"count": null}','e5f231f913ddc3c03a654bceaca3f4246cb2e7b7c869f10b73e91c652da02f8b','The dataset has 92 texts.

(Understood as: count the whole dataset.)','<div class="il-answer tex2jax_ignore mathjax_ignore">
  <p class="il-understood">Understood as: count the whole dataset</p>
  <p class="il-text">The dataset has 92 texts.</p>
</div>','["How good is the model?", "What does it get wrong?", "Explain a random prediction"]','{"focus": null, "group": "split test", "listed": [], "just_listed": false, "edits": [], "history": ["count"], "waiting": [], "choices": [], "offered": [["How good is the model?", "score"], ["What does it get wrong?", "mistakes"], ["Explain a random prediction", "random 1 | rationale"]]}',1.79890921003150320049e+09,4.0344405002542771399e-02,5.3498744964599609375e-02);
INSERT INTO "turns" VALUES('p-dc66f29eab',1,0,0,'attribute','text "ending scene good plot music light" | attribute','ok','{"attribute": "quokka"}','a3a665cf7f1ffb1086e3e40e03dc95c4c807ad86f9e496795c2b5d682035f44d','The most weight lies on “good”, “scene”, “ending”, “plot” and “music”, for or against the prediction.

  ending scene good plot music light

(Understood as: show which words mattered for the text “ending scene good plot music light”.)','<div class="il-answer tex2jax_ignore mathjax_ignore">
  <p class="il-understood">Understood as: show which words mattered for the text “ending scene good plot music light”</p>
  <p class="il-text">The most weight lies on “good”, “scene”, “ending”, “plot” and “music”, for or against the prediction.</p>
  <figure class="il-heatmap">
    <p class="il-passage" dir="auto"><span class="il-word il-for" style="--strength: 0.00" title="+0.000">ending</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">scene</span> <span class="il-word il-for" style="--strength: 1.00" title="+1.000">good</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">plot</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">music</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">light</span></p>

    <figcaption>Stronger colour, more weight.</figcaption>
  </figure>
</div>','["Find similar texts", "Find a rule that fixes the prediction", "Explain the prediction"]','{"focus": "text \"ending scene good plot music light\"", "group": null, "listed": [], "just_listed": false, "edits": [], "history": ["text \"ending scene good plot music light\" | attribute"], "waiting": [], "choices": [], "offered": [["Find similar texts", "text \"ending scene good plot music light\" | similar"], ["Find a rule that fixes the prediction", "text \"ending scene good plot music light\" | anchor"], ["Explain the prediction", "text \"ending scene good plot music light\" | rationale"]]}',1.79890921023939180374e+09,5.01057100336765870451e-03,5.04643917083740234375e-02);
INSERT INTO "turns" VALUES('p-dc66f29eab',2,0,0,'attribute','text "script bad voice score scene style" | attribute','ok','{"attribute": "zebra"}','47c9bd20e95f63a6c0c2b8adb2164b69e9d432b0955b4820647c40c640404277','The most weight lies on “bad”, “score”, “style”, “script” and “scene”, for or against the prediction.

  script bad voice score scene style

(Understood as: show which words mattered for the text “script bad voice score scene style”.)','<div class="il-answer tex2jax_ignore mathjax_ignore">
  <p class="il-understood">Understood as: show which words mattered for the text “script bad voice score scene style”</p>
  <p class="il-text">The most weight lies on “bad”, “score”, “style”, “script” and “scene”, for or against the prediction.</p>
  <figure class="il-heatmap">
    <p class="il-passage" dir="auto"><span class="il-word il-for" style="--strength: 0.00" title="+0.000">script</span> <span class="il-word il-for" style="--strength: 1.00" title="+1.000">bad</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">voice</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">score</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">scene</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">style</span></p>

    <figcaption>Stronger colour, more weight.</figcaption>
  </figure>
</div>','["Find similar texts", "Find a rule that fixes the prediction", "Explain the prediction"]','{"focus": "text \"script bad voice score scene style\"", "group": null, "listed": [], "just_listed": false, "edits": [], "history": ["text \"script bad voice score scene style\" | attribute"], "waiting": [], "choices": [], "offered": [["Find similar texts", "text \"script bad voice score scene style\" | similar"], ["Find a rule that fixes the prediction", "text \"script bad voice score scene style\" | anchor"], ["Explain the prediction", "text \"script bad voice score scene style\" | rationale"]]}',1.79890921035542321205e+09,4.43551300122635439038e-03,5.10361194610595703125e-02);
INSERT INTO "turns" VALUES('p-dc66f29eab',3,0,0,'attribute','text "script ending light pace style good" | attribute','ok','{"attribute": "quokka"}','f09bb18a72b24fdd28eb78279edd01917da25e5f238d58921f3947e45fe68d80','The most weight lies on “good”, “light”, “style”, “pace” and “script”, for or against the prediction.

  script ending light pace style good

(Understood as: show which words mattered for the text “script ending light pace style good”.)','<div class="il-answer tex2jax_ignore mathjax_ignore">
  <p class="il-understood">Understood as: show which words mattered for the text “script ending light pace style good”</p>
  <p class="il-text">The most weight lies on “good”, “light”, “style”, “pace” and “script”, for or against the prediction.</p>
  <figure class="il-heatmap">
    <p class="il-passage" dir="auto"><span class="il-word il-for" style="--strength: 0.00" title="+0.000">script</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">ending</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">light</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">pace</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">style</span> <span class="il-word il-for" style="--strength: 1.00" title="+1.000">good</span></p>

    <figcaption>Stronger colour, more weight.</figcaption>
  </figure>
</div>','["Find similar texts", "Find a rule that fixes the prediction", "Explain the prediction"]','{"focus": "text \"script ending light pace style good\"", "group": null, "listed": [], "just_listed": false, "edits": [], "history": ["text \"script ending light pace style good\" | attribute"], "waiting": [], "choices": [], "offered": [["Find similar texts", "text \"script ending light pace style good\" | similar"], ["Find a rule that fixes the prediction", "text \"script ending light pace style good\" | anchor"], ["Explain the prediction", "text \"script ending light pace style good\" | rationale"]]}',1.79890921049119496344e+09,3.58190800034208223223e-03,7.03322887420654296875e-02);
INSERT INTO "turns" VALUES('p-dc66f29eab',4,0,0,'attribute','text "style bad music cast score pace" | attribute','ok','{"attribute": "zebra"}','46b71893e50e8c4ceb4b33044935fe6b003ad3b83c18d841de28f8a3076375a3','The most weight lies on “bad”, “cast”, “pace”, “style” and “score”, for or against the prediction.

  style bad music cast score pace

(Understood as: show which words mattered for the text “style bad music cast score pace”.)','<div class="il-answer tex2jax_ignore mathjax_ignore">
  <p class="il-understood">Understood as: show which words mattered for the text “style bad music cast score pace”</p>
  <p class="il-text">The most weight lies on “bad”, “cast”, “pace”, “style” and “score”, for or against the prediction.</p>
  <figure class="il-heatmap">
    <p class="il-passage" dir="auto"><span class="il-word il-for" style="--strength: 0.00" title="+0.000">style</span> <span class="il-word il-for" style="--strength: 1.00" title="+1.000">bad</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">music</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">cast</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">score</span> <span class="il-word il-for" style="--strength: 0.00" title="+0.000">pace</span></p>

    <figcaption>Stronger colour, more weight.</figcaption>
  </figure>
</div>','["Find similar texts", "Find a rule that fixes the prediction", "Explain the prediction"]','{"focus": "text \"style bad music cast score pace\"", "group": null, "listed": [], "just_listed": false, "edits": [], "history": ["text \"style bad music cast score pace\" | attribute"], "waiting": [], "choices": [], "offered": [["Find similar texts", "text \"style bad music cast score pace\" | similar"], ["Find a rule that fixes the prediction", "text \"style bad music cast score pace\" | anchor"], ["Explain the prediction", "text \"style bad music cast score pace\" | rationale"]]}',1.7989092106071062088e+09,5.15022899708128534257e-03,5.20350933074951171875e-02);
CREATE INDEX ix_participants_run ON participants (run);
CREATE INDEX ix_turns_answer_key ON turns (answer_key);
COMMIT;
