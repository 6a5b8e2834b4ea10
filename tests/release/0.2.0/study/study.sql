BEGIN TRANSACTION;
CREATE TABLE asked (
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	wording JSON NOT NULL, 
	PRIMARY KEY (kind, name)
);
INSERT INTO "asked" VALUES('dimension','overall','{"text": "Which do you prefer?", "options": null}');
INSERT INTO "asked" VALUES('axis','age','{"text": "How old are you?", "options": ["18-34", "55+"]}');
CREATE TABLE assignments (
	id TEXT NOT NULL, 
	rater INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	item_a TEXT NOT NULL, 
	item_b TEXT NOT NULL, 
	probability DOUBLE NOT NULL, 
	topic TEXT, 
	status TEXT NOT NULL, 
	votes JSON, 
	created_at DOUBLE NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	voted_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE (rater, number), 
	FOREIGN KEY(rater) REFERENCES raters (id)
);
INSERT INTO "assignments" VALUES('30c152b0e73aa5a7',1,1,'ibis-2','lapwing-9',3.33333333333333314829e-01,NULL,'voted','{"overall": "tie"}',1.79858481142245602612e+09,1.79858661142245602601e+09,1.79858481364981508251e+09);
INSERT INTO "assignments" VALUES('850bca201f01dfc6',2,1,'lapwing-9','heron-7',0.5,NULL,'voted','{"overall": "a"}',1.79858481365828132628e+09,1.79858661365828132634e+09,1.79858481366772627826e+09);
CREATE TABLE events (
	number INTEGER NOT NULL, 
	rater INTEGER, 
	body TEXT NOT NULL, 
	PRIMARY KEY (number)
);
INSERT INTO "events" VALUES(1,NULL,'{"version":1,"kind":"added","item":"heron-7"}');
INSERT INTO "events" VALUES(2,NULL,'{"version":1,"kind":"added","item":"ibis-2"}');
INSERT INTO "events" VALUES(3,NULL,'{"version":1,"kind":"added","item":"kestrel-4"}');
INSERT INTO "events" VALUES(4,NULL,'{"version":1,"kind":"added","item":"lapwing-9"}');
INSERT INTO "events" VALUES(5,NULL,'{"version":1,"kind":"paused","item":"kestrel-4"}');
INSERT INTO "events" VALUES(6,1,'{"version":1,"kind":"assigned","id":"30c152b0e73aa5a7","a":"ibis-2","b":"lapwing-9","probability":0.3333333333333333,"rater":"1","groups":["age: 18-34"]}');
INSERT INTO "events" VALUES(7,1,'{"version":1,"kind":"voted","a":"ibis-2","b":"lapwing-9","outcome":"tie","assignment":"30c152b0e73aa5a7"}');
INSERT INTO "events" VALUES(8,2,'{"version":1,"kind":"assigned","id":"850bca201f01dfc6","a":"lapwing-9","b":"heron-7","probability":0.5,"rater":"2","groups":["age: 55+"]}');
INSERT INTO "events" VALUES(9,2,'{"version":1,"kind":"voted","a":"lapwing-9","b":"heron-7","outcome":"a","assignment":"850bca201f01dfc6"}');
CREATE TABLE humaine_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT humaine_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "humaine_version" VALUES('2');
CREATE TABLE items (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	settings JSON NOT NULL, 
	image BLOB, 
	origin TEXT NOT NULL, 
	paused BOOLEAN NOT NULL, outage TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (name)
);
INSERT INTO "items" VALUES(1,'heron-7','{"name": "heron-7", "text": "Text number 0."}',NULL,'file',0,NULL);
INSERT INTO "items" VALUES(2,'ibis-2','{"name": "ibis-2", "text": "Text number 1."}',NULL,'file',0,NULL);
INSERT INTO "items" VALUES(3,'kestrel-4','{"name": "kestrel-4", "text": "Text number 2."}',NULL,'file',1,NULL);
INSERT INTO "items" VALUES(4,'lapwing-9','{"name": "lapwing-9", "text": "Text number 3."}',NULL,'file',0,NULL);
CREATE TABLE raters (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	source TEXT NOT NULL, 
	"key" TEXT, 
	session_id TEXT, 
	study_id TEXT, 
	groups JSON NOT NULL, 
	status TEXT NOT NULL, 
	llm_calls INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	UNIQUE (name), 
	UNIQUE ("key")
);
INSERT INTO "raters" VALUES(1,'r1','api',NULL,NULL,NULL,'{"age": "18-34"}','active',0,1.79858481142245602612e+09,1.79858481142245602612e+09);
INSERT INTO "raters" VALUES(2,'r2','api',NULL,NULL,NULL,'{"age": "55+"}','active',0,1.79858481365828132628e+09,1.79858481365828132628e+09);
CREATE TABLE report (
	id INTEGER NOT NULL, 
	lease TEXT, 
	leased_until DOUBLE NOT NULL, 
	basis TEXT, 
	fitted_at DOUBLE, 
	comparisons INTEGER, 
	leaderboard JSON, 
	page TEXT, 
	problem TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "report" VALUES(1,NULL,0.0,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE signed_out (
	session TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (session)
);
CREATE TABLE totals (
	id INTEGER NOT NULL, 
	llm_calls INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "totals" VALUES(1,0);
CREATE TABLE turns (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	assignment TEXT NOT NULL, 
	text TEXT NOT NULL, 
	pasted INTEGER NOT NULL, 
	status TEXT NOT NULL, 
	reply_a TEXT, 
	reply_b TEXT, 
	verdict TEXT, 
	judged_by TEXT, 
	overruled BOOLEAN NOT NULL, 
	failure TEXT, 
	created_at DOUBLE NOT NULL, alive_at DOUBLE, setback TEXT, leak BOOLEAN, cut_a BOOLEAN, cut_b BOOLEAN, 
	FOREIGN KEY(assignment) REFERENCES assignments (id)
);
CREATE INDEX assignments_due ON assignments (status, expires_at);
CREATE INDEX ix_turns_assignment ON turns (assignment);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('raters',2);
COMMIT;
